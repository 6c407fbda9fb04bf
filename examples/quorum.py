"""A vote that stands without a slow judge, and a judge whose veto outweighs a good mean."""

import asyncio

from tripdemo import flow


async def breach_list(password: str) -> float:
    await asyncio.sleep(60)  # stands for a service that does not answer
    return 10


judges = [
    flow.Agent("length", lambda password: min(10, len(password) / 2)),
    flow.Agent("variety", lambda password: min(10, len(set(password)))),
    flow.Agent("unguessable", lambda password: 2 if "password" in password.lower() else 10),
    flow.Agent("breachList", breach_list),
]
panel = flow.Vote("panel", *judges, quorum=3, timeout=0.5, veto={"unguessable": 5})
workflow = flow.Workflow(panel, inputs={"password": str})

if __name__ == "__main__":
    verdict = asyncio.run(workflow.run({"password": "My-very-long-Password-2027"})).output
    print(f"{verdict.score:.1f}, abstained: {verdict.abstained}, vetoed by: {verdict.vetoed_by}")
