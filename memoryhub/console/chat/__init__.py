"""The playground's chat: talk as one of the users, and see what each turn recalled and taught."""
