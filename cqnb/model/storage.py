"""Saving and loading models and fits.

A file is a zip archive, whose checksums expose damage. It holds ``cqnb.json`` and, for a fit,
``draws.npy``. Nothing in it is ever run or unpickled.
"""

import io
import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cqnb.errors import CqnbError
from cqnb.files import replacing
from cqnb.graph import DAG
from cqnb.model.fit import Fit
from cqnb.model.model import Model, make_model
from cqnb.types.data.cases import Cases
from cqnb.types.data.study import Study
from cqnb.types.sampling.verdict import Convergence

VERSION = 2
MAX_BYTES = 400_000_000
_DOCUMENT, _DRAWS = "cqnb.json", "draws.npy"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
)


def save(item: Model | Fit, path: str | PathLike[str]) -> None:
    model = item.model if isinstance(item, Fit) else item
    document: dict[str, Any] = {
        "version": VERSION,
        "dag": model.dag.to_dict(),
        "nodal_types": model.listed_types,
        "steps": model.steps,
    }
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        if isinstance(item, Fit):
            document["fit"] = {
                "sampler": item.sampler,
                "convergence": item.convergence,
                "divergences": item.divergences,
                "parameters": model.layout.names,
                "studies": [
                    {
                        "values": study.cases.values.tolist(),
                        "counts": study.cases.counts.tolist(),
                        "censored": study.censored.tolist(),
                    }
                    for study in item.studies
                ],
            }
            with archive.open(_DRAWS, "w") as member:
                np.save(member, np.ascontiguousarray(item.draws, "<f8"), allow_pickle=False)
        archive.writestr(_DOCUMENT, json.dumps(document), zipfile.ZIP_DEFLATED)


def load(path: str | PathLike[str]) -> Any:
    """Read the model or the fit that ``save`` wrote.

    >>> import cqnb, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cqnb.make_model("X -> Y").save(f"{folder}/model.cqnb")
    ...     cqnb.load(f"{folder}/model.cqnb").nodes
    ('X', 'Y')
    """
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise CqnbError(f"Could not open {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            if sum(max(m.file_size, m.compress_size) for m in archive.infolist()) > MAX_BYTES:
                raise ValueError("it is larger than any fit")
            document = json.loads(archive.read(_DOCUMENT))
            if (version := document["version"]) <= VERSION:
                return _read(document, archive)
    except _DAMAGE as error:
        raise CqnbError(
            f"{path} is damaged, or is not a model or fit saved by cqnb ({error}). "
            "Restore it from a backup, or save it again."
        ) from error
    raise CqnbError(
        f"{path} has format version {version}, from a newer cqnb; this one reads up to "
        f"{VERSION}. Upgrade cqnb to open it."
    )


def _read(document: dict[str, Any], archive: zipfile.ZipFile) -> Model | Fit:
    dag = DAG.from_edges(**document["dag"])
    if document["version"] == 1:
        document["steps"] = [("set_priors", {"distribution": "legacy"})] + [
            (method, used | {"distribution": "legacy"})
            if used.get("distribution") == "default"
            else (method, used)
            for method, used in document["steps"]
        ]
    model = make_model(dag, nodal_types=document["nodal_types"]).apply(document["steps"])
    if (fit := document.get("fit")) is None:
        return model
    content = io.BytesIO(archive.read(_DRAWS))
    np.lib.format.read_magic(content)
    shape, fortran, kind = np.lib.format.read_array_header_1_0(content)
    draws = np.frombuffer(content.read(), "<f8").reshape(shape)  # allocates nothing on trust
    if fortran or kind != "<f8" or fit["parameters"] != model.layout.names:
        raise ValueError("its draws are not those of its model")
    if len(shape) != 3 or shape[0] != model.layout.size or shape[1] < 8 or shape[2] < 2:
        raise ValueError("its draws have the wrong shape")

    def rows(values: list[list[int]]) -> Any:
        if not np.isin(values, [-1, 0, 1]).all():
            raise ValueError("its data are not binary")
        return np.array(values, dtype=np.int8).reshape(len(values), len(model.nodes))

    studies = tuple(
        Study(
            Cases.tally(model.nodes, rows(s["values"]), np.array(s["counts"])), rows(s["censored"])
        )
        for s in fit["studies"]
    )
    if not studies:
        raise ValueError("it has no record of its data")
    verdict = Convergence(*map(float, fit["convergence"]))
    return Fit(model, studies, draws, str(fit["sampler"]), verdict, int(fit["divergences"]))
