from sportsim.cli import main

main()
