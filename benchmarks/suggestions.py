"""How often `pdks habits suggest` is right on runs that it has not seen: suggestions.py JOURNALS...

In each project, every run of the later half is judged with only the runs before it known. A suggestion
is right if its workflow's last step occurs later in that run.
"""

import sys
from collections import Counter
from pathlib import Path

from pdks_covenant.habits.command_kinds import CommandKinds
from pdks_covenant.habits.recognition import recognise
from polydeukes.habits.projects import Library
from polydeukes.habits.suggesting import mined_workflows
from polydeukes.hosts.journal_reading import Reading


def outcome(run, done, workflows, earlier):
    matches = recognise(run.steps[:done], workflows, earlier, has_verified=bool(run.earlier_pass))
    if len(matches) != 1:
        return "ambiguous" if matches else "silent"
    return "right" if matches[0].workflow.kinds[-1] in [it.part.kind for it in run.steps[done:]] else "wrong"


def main():
    library, vocabulary = Library(Path.cwd(), list(map(Path, sys.argv[1:]))), CommandKinds({})
    sizes, after_three, after_each = Counter(), Counter(), Counter()
    for project in library.projects:
        runs = sorted(library.runs(project, Reading(vocabulary)), key=lambda run: run.calls[0].at)
        sizes.update(projects=1, sessions=len({run.session for run in runs}), runs=len(runs))
        for number in range(len(runs) // 2, len(runs)):
            run, earlier = runs[number], runs[:number]
            if run.is_short:
                continue
            workflows = mined_workflows(earlier, vocabulary)
            kinds = {step.part.kind for step in run.steps}
            sizes.update(judged=1, reaching_a_known_workflow=any(it.kinds[-1] in kinds for it in workflows))
            after_three[outcome(run, 3, workflows, earlier)] += 1
            # Advice comes between calls, so not in the middle of a chain.
            ends = (
                n
                for n, step in enumerate(run.steps, 1)
                if step.call not in [it.call for it in run.steps[n : n + 1]]
            )
            after_each.update(outcome(run, done, workflows, earlier) for done in ends)
    print(", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in sizes.items()))
    for name, counts in (("after a run's first three steps", after_three), ("after each call", after_each)):
        print(
            f"{name}: "
            + ", ".join(f"{counts[it]:,} {it}" for it in ("right", "wrong", "ambiguous", "silent"))
        )


if __name__ == "__main__":
    main()
