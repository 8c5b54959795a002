from autobook.cli import main

main()
