"""Watch protected files, keep their earlier versions, and restore those."""
