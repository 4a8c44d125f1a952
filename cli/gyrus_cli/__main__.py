from gyrus_cli.main import main

main()
