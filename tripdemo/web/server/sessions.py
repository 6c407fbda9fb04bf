"""Makes a new visitor cheap for Gradio, which has no setting for this."""

from collections.abc import Callable
from typing import Any

import gradio as gr
from gradio.blocks import BlocksConfig


def share_descriptions(page: gr.Blocks) -> None:
    """Gradio 6.34 describes every component anew for each session, which stalls all visitors for 50 ms.

    Those descriptions serve only its deep links. Here each is made once, and a session gets a copy.
    """
    describe: Callable[..., dict[str, Any]] = BlocksConfig.config_for_block
    made: dict[int, dict[str, Any]] = {}

    def described(number: int, rendered: list[int], block: Any, renderable: Any = None) -> dict[str, Any]:
        if rendered or renderable or page.blocks.get(number) is not block:
            return describe(number, rendered, block, renderable)
        if number not in made:
            made[number] = describe(number, [], block)
        return made[number] | {"props": dict(made[number]["props"])}

    BlocksConfig.config_for_block = staticmethod(described)  # type: ignore[method-assign, assignment]
