from goformer.cli import main

main()
