"""Python written by a model and reviewed by one: the evaluator-optimizer at work. The code is never run."""
