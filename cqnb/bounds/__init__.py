"""The least and greatest value of a query that agree with some probabilities, for any method."""
