from toolfix.cli.main import main

main()
