"""What a producer owes to others: its consumers, the notice that it gave them, and what the policy requires."""
