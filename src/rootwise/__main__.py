from rootwise.cli import main

main()
