from autobook.cli.main import main

main()
