"""The zoo: one folder a policy. Installed as `sportsim.zoo`."""
