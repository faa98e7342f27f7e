"""Speak to a DagEditor as its front end does."""

import json
from unittest.mock import patch


def type_text(editor, text, step="step", shown=None):
    """Type in the Text tab, which showed the drawing as it is unless ``shown`` says otherwise."""
    shown = ask(editor, "export", format="dagitty")["value"] if shown is None else shown
    return ask(editor, "text", text=text, shown=shown, spell=shown, step=step)


def ask(editor, kind, **arguments):
    """Send one request and return the reply."""
    request = json.loads(json.dumps({"id": "1", "type": kind, **arguments}))
    with patch.object(editor, "send") as send:
        editor._answer(request, [])
    return send.call_args.args[0]
