from compatgate_proxy.cli import main

main(prog_name="compatgate")
