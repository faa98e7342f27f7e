"""Cases, the events that they show, their likelihood and their simulation."""
