"""What both methods share about an effect found by adjustment: hidden causes and overlap."""
