"""Files that come in and go out, as streams of plain records. Nothing here needs Django."""
