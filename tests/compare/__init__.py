"""Memorandum's drop-in tool sets beside the programs that they replace."""
