from spatialspark.cli import main

main()
