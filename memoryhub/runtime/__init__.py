"""What runs memoryhub on one machine: its folders, the embedded PostgreSQL and the process supervisor."""
