"""Text handling that needs no model: terms, spans, dates, token counts and escaping."""
