from adsme_tf.cli.main import main

main()
