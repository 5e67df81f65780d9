from dashcam.cli import main

main()
