"""scripts/mutate: measures the checker by mutation."""
