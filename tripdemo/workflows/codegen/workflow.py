"""How the coder, the two checks and the optimizer are wired."""

from tripdemo.errors import ModelRequired
from tripdemo.flow import Agent, BooleanEvaluation, EvaluatorOptimizer, Planner, Scope, Stage, Workflow
from tripdemo.models import Engine
from tripdemo.workflows.codegen.agents import Cast, task_of
from tripdemo.workflows.codegen.request import CodeRequest, GeneratedCode
from tripdemo.workflows.codegen.syntax import syntax_problem


class Checks(Planner):
    """Runs its evaluators in order, and stops at the first that finds fault."""

    kind = "sequence"
    rule = "stop at the first that fails"

    async def plan(self, stage: Stage) -> None:
        for step in self.steps:
            await stage.run(step)
            if not stage.scope["evaluation"].passed:
                break


def parses(draft: str) -> BooleanEvaluation:
    problem = syntax_problem(draft)
    feedback = f"The code does not parse: {problem}" if problem else "The code parses."
    return BooleanEvaluation(passed=not problem, feedback=feedback)


def build(request: CodeRequest, engine: Engine) -> Workflow:
    if engine.base is None or engine.enhanced is None:
        raise ModelRequired(f"Writing code needs a language model. {engine.advice}")
    cast = Cast(engine.base, engine.enhanced, small=engine.name == "local")
    syntax = Agent(
        "syntaxCheck", parses, output="evaluation", description="Compiles the code; never runs it."
    )
    root = EvaluatorOptimizer(
        name="generateCode",
        initialize=task_of,
        generate=cast.coder(),
        evaluate=Checks("codeChecks", syntax, cast.reviewer()),
        optimize=cast.optimizer(),
        output="result",
    )
    settings = {"engine": engine.name, "baseModel": engine.base.name, "enhancedModel": engine.enhanced.name}
    return Workflow(root, inputs=["request"], ignoring=["request.options"], result=_code, settings=settings)


def _code(scope: Scope) -> GeneratedCode:
    return GeneratedCode(code=scope["result"].response, passed=scope["result"].passed)
