"""What is known beyond single memories: entities, profiles, skills and agents' environments."""
