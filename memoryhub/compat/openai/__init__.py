"""An OpenAI-compatible chat endpoint that recalls before each turn and remembers it afterwards."""
