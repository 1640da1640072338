"""Put a question to one of our helper scripts, under the project's own toolchain."""

import json
from contextlib import suppress
from typing import Any

from pdks_core.git.objects import Tree
from pdks_verify.execution.executor import Executor
from pdks_verify.languages.python.interpreter import find_interpreter
from pdks_verify.runners.runner import Invocation
from pdks_verify.sandbox.shell import quote


async def ask_python(
    executor: Executor, script: str, tree: Tree, questions: list[dict[str, Any]], seconds: float
) -> dict[int, dict[str, Any]]:
    """Return the answers by the number of their question. One that did not come in time is missing."""
    python = find_interpreter(executor.environment.checkout)
    program = quote(python.program.name) if python else "python"
    invocation = Invocation(f"{program} -m {script}", inputs={"questions.json": json.dumps(questions)})
    _, records = await executor.collect(invocation, tree, "answers.jsonl", seconds)
    answers = {}
    for line in "".join(records).split("\n"):
        with suppress(ValueError, KeyError, TypeError):
            answer = json.loads(line)
            answers[int(answer["number"])] = answer
    return answers
