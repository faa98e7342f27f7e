"""A question's range over as many draws as a fixed amount of work allows."""

import numpy as np

from cqnb.bounds.ranges import Range, question_range
from cqnb.bounds.region import MAX_VALUES, Programme
from cqnb.errors import LimitError
from cqnb.query.questions import Question

MIN_DRAWS = 100
ENOUGH_WORK, MAX_WORK = 3e9, 3e10  # in the units of ``Programme.work``: seconds, and half a minute


def search_draws(question: Question, programme: Programme, draws: int) -> Range:
    """The range at the first of the draws: at all of them if that is quick, and at 100 at least."""
    least, parts, done = min(draws, MIN_DRAWS), [], 0
    size = max(1, int(ENOUGH_WORK / programme.most_work_per_draw))
    while done < least or (done < draws and programme.work < ENOUGH_WORK):
        before, size = programme.work, min(size, draws - done)
        parts.append(question_range(question, programme.region(np.arange(done, done + size))))
        done, each = done + size, (programme.work - before) / size
        if programme.work + each * max(least - done, 0) > MAX_WORK and done < least:
            raise LimitError(
                f"The bounds of {question.query} are too costly to find at {least} draws. Ask "
                "model.bounds(data=...) for those at the data's own shares."
            )
        left = max(ENOUGH_WORK - programme.work, each * (least - done))
        room = MAX_VALUES // 4 * size // max(programme.largest_array, 1)
        size = max(1, min(8 * size, room, int(1 + left / max(each, 1))))
        programme.largest_array = 0
    lower, upper, sharp = zip(*parts, strict=True)
    return Range(np.concatenate(lower), np.concatenate(upper), all(sharp))
