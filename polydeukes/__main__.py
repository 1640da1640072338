from polydeukes.cli.main import main

main()
