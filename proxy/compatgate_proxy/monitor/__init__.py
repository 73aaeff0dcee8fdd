"""`compatgate monitor`: checks the records of topics continuously, as a member of one consumer group."""
