"""The pattern kit. It knows no trips, no model vendor and no user interface."""

from tripdemo.flow.adaptive import Adaptive, Escalation, score_above
from tripdemo.flow.agent import Agent
from tripdemo.flow.ask import Ask
from tripdemo.flow.cascade import Cascade
from tripdemo.flow.effects import ToolDeclined
from tripdemo.flow.evaluations import BooleanEvaluation, NumericEvaluation
from tripdemo.flow.evaluator_optimizer import EvaluatorOptimizer, Optimized
from tripdemo.flow.guarding import ToolBlocked, ToolGuardrail
from tripdemo.flow.guardrails import Rejection, Verdict, accept, annotate, retry, rewrite
from tripdemo.flow.loop import Attempt, ExitRule, Loop, Outcome, score_at_least
from tripdemo.flow.map import Map
from tripdemo.flow.model import ChatModel, Message, ModelAgent, conversation
from tripdemo.flow.planner import Parallel, Planner, Sequence, Stage
from tripdemo.flow.proposals import ToolCall, ToolResult
from tripdemo.flow.replay.fork import Fork
from tripdemo.flow.reviewing import reviewed_cases
from tripdemo.flow.route import Route
from tripdemo.flow.step import Scope, Step
from tripdemo.flow.strategies import CastVote, lowest, majority, mean, median, weighted_mean
from tripdemo.flow.tool_agent import ToolAgent, ToolUse
from tripdemo.flow.tool_model import ToolModel
from tripdemo.flow.tools import Tool
from tripdemo.flow.tuned import Tuned
from tripdemo.flow.vote import Ballot, Evaluation, Vote
from tripdemo.flow.when import When
from tripdemo.flow.workflow import Result, Workflow

__all__ = [
    "Adaptive",
    "Agent",
    "Ask",
    "Attempt",
    "Ballot",
    "BooleanEvaluation",
    "Cascade",
    "CastVote",
    "ChatModel",
    "Escalation",
    "Evaluation",
    "EvaluatorOptimizer",
    "ExitRule",
    "Fork",
    "Loop",
    "Map",
    "Message",
    "ModelAgent",
    "NumericEvaluation",
    "Optimized",
    "Outcome",
    "Parallel",
    "Planner",
    "Rejection",
    "Result",
    "Route",
    "Scope",
    "Sequence",
    "Stage",
    "Step",
    "Tool",
    "ToolAgent",
    "ToolBlocked",
    "ToolCall",
    "ToolDeclined",
    "ToolGuardrail",
    "ToolModel",
    "ToolResult",
    "ToolUse",
    "Tuned",
    "Verdict",
    "Vote",
    "When",
    "Workflow",
    "accept",
    "annotate",
    "conversation",
    "lowest",
    "majority",
    "mean",
    "median",
    "retry",
    "reviewed_cases",
    "rewrite",
    "score_above",
    "score_at_least",
    "weighted_mean",
]
