from polydeukes.cli.main import start

start()
