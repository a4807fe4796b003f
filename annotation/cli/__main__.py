from annotation.cli import main

main(prog_name="goldsmith")
