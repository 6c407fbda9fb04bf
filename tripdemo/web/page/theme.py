"""The page's colours and type. The fonts are the system's own, so that nothing loads from outside."""

import gradio as gr

THEME = gr.themes.Base(
    primary_hue="teal",
    neutral_hue="slate",
    radius_size="md",
    font=["Inter", "ui-sans-serif", "system-ui", "sans-serif"],
    font_mono=["ui-monospace", "Consolas", "monospace"],
).set(
    body_background_fill="#f6f8f9",
    body_background_fill_dark="#0b1220",
    body_text_color_subdued="*neutral_500",
    block_background_fill_dark="#131c2e",
    block_border_color_dark="#263349",
    border_color_primary_dark="#263349",
    block_title_text_color="*neutral_700",
    block_title_text_weight="500",
    input_background_fill="*neutral_50",
    input_background_fill_dark="#0b1220",
    input_border_width="1px",
    input_border_color_focus="*primary_600",
    input_border_color_focus_dark="*primary_400",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover_dark="*primary_600",
    button_large_text_size="*text_md",
)
