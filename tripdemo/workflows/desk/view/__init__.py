"""The booking desk's own views: a decision, the ledger with its queue, and the chat."""

from tripdemo.workflows.desk.view.panels import chat_html, decision_panel, ledger_html, reset_html

__all__ = ["chat_html", "decision_panel", "ledger_html", "reset_html"]
