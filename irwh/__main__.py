from irwh.cli import main

main()
