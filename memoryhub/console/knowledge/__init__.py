"""What the pages on upkeep, teams, entities and skills share."""
