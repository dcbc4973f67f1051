"""What stands between uvicorn and Django's middleware: who is calling, their limits, and the thread pool."""
