from restwright.cli import main

main()
