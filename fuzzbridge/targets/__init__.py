"""Finding targets through pytest, and running one inside its fixtures."""
