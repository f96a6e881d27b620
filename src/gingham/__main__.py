from gingham.cli import main

main()
