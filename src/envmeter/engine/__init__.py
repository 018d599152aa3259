"""What several studies use. No study imports another, so all that they share is here."""
