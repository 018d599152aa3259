from envmeter.cli import main

main()
