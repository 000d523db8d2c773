"""Each sport's rules and rewards, built on the simulator's interfaces."""
