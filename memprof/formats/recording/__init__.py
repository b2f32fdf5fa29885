"""The file that the recorder keeps for each process, whether it has ended or still runs."""
