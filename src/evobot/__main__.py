"""`python -m evobot`."""

from evobot.cli.main import main

main()
