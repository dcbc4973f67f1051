"""What is kept of natural chats, and what is retired when it changes."""
