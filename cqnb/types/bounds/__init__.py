"""What the data settle in a model of types: formulas, identification and bounds."""
