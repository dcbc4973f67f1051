# Model-written and model-labelled. `said` belongs to the shape; `near` is on a nearby matter and does not.
# The thresholds were chosen on `development` alone.
development:
  - name: billing_issue
    description: A problem with a charge, an invoice or a refund
    examples: [I was charged twice in March, My refund still has not arrived, The invoice shows the wrong amount]
    said: [You billed my card for a plan I cancelled, The VAT on last month's bill is wrong, I am still waiting for my money back, 我上个月被多扣了一笔钱]
    near: [I work in the accounts department, I am saving for a house]
  - name: dietary_restriction
    description: Food that the person can't or won't eat
    examples: [I am vegetarian, I can't have gluten, I don't eat pork]
    said: [I avoid dairy because it upsets my stomach, I went vegan two years ago, I am allergic to shellfish, 我不吃牛肉]
    near: [I love baking sourdough, I had pasta for lunch]
  - name: shoe_size
    description: The size of shoe that the person wears
    examples: [I wear size 42 shoes, My shoe size is 9]
    said: [I take a 38 in trainers, My feet are a UK 11, I usually buy boots in size 44, 我穿三十九码的鞋]
    near: [I am 180 cm tall, I bought new running shoes, I wear a medium in shirts]
  - name: employer
    description: The company that the person works for
    examples: [I work at Siemens, I just joined Shopify]
    said: [My employer is a small law firm called Hale, I have been with Unilever for six years, I work for the city council, 我在华为上班]
    near: [I work long hours, My wife is a nurse]
  - name: 学习目标
    description: 学生想要达到的考试或学习目标
    examples: [我想在六月通过英语六级, 我的目标是数学考到一百三十分, 我打算明年考研]
    said: [我希望雅思能考到七分, 我准备年底拿下日语二级, 我要考上复旦大学, I want to pass the bar exam next spring]
    near: [我妹妹是小学老师, 我想去西藏旅游]
  - name: 车型
    description: 用户开的是什么车
    examples: [我开一辆比亚迪汉, 我的车是二〇一九款卡罗拉]
    said: [我刚提了一台特斯拉, 家里的车是本田雅阁, 我平时开大众帕萨特, I drive a Volvo estate]
    near: [我每天坐地铁上班, 我的手机是小米的]
  - name: feature_request
    description: Something the customer wishes the product could do
    examples: [It would be great to have a dark mode, Please add an export to Excel, I wish the app worked offline]
    said: [Could you add a calendar view, I would love a way to schedule reports, The app really needs two-factor login, 希望能增加批量导入功能]
    near: [I use the app on my iPad, I wish I had more holidays]
held_out:
  - name: injury
    description: A past or present injury that affects training
    examples: [I tore my ACL last year, My lower back hurts when I deadlift, I sprained my wrist]
    said: [I dislocated my shoulder playing rugby, My left knee is sore after every run, I broke my ankle in January, 我的腰去年扭伤过]
    near: [I train three times a week, I bought a new bike]
  - name: seat_preference
    description: Where the traveller likes to sit on a plane
    examples: [I always want an aisle seat, I prefer the window]
    said: [Put me in an exit row if you can, I like sitting near the front of the cabin, I hate middle seats, 我坐飞机喜欢靠窗]
    near: [I fly to Berlin every month, I prefer boutique hotels]
  - name: budget
    description: How much the buyer can spend on a home
    examples: [My budget is 400k, We can go up to 650000 euros]
    said: [I can't spend more than half a million on the flat, Our ceiling is 300 thousand, We have about 900k to spend, 我们买房的预算是三百万]
    near: [We need three bedrooms, I spent 40 euros on dinner]
  - name: competitor_mention
    description: The customer uses or is considering a rival product
    examples: [We are also evaluating Salesforce, We currently use HubSpot, Pipedrive offered us a discount]
    said: [We had a demo from Zoho last week, Our team is thinking of switching to Freshsales, We are comparing you with Monday, 我们也在考虑用纷享销客]
    near: [We have forty salespeople, I use a standing desk]
  - name: 肤质
    description: 用户的皮肤类型
    examples: [我是油性皮肤, 我的皮肤很干]
    said: [我是敏感肌, 我属于混合性肤质, 我脸上特别容易出油, My skin is very dry in winter]
    near: [我的头发是卷的, 我喜欢红色的口红]
  - name: 物流投诉
    description: 客户对配送或快递的不满
    examples: [我的快递三天没有更新了, 包裹送到时已经破损, 快递员没打电话就放驿站了]
    said: [我的订单晚了一个星期才到, 东西被送错地址了, 我的包裹到现在还没收到, My parcel arrived crushed]
    near: [我住在朝阳区, 我哥哥在顺丰工作]
  - name: pet
    description: The animals that the person keeps
    examples: [I have a beagle called Max, We have two cats]
    said: [My rabbit is named Clover, I keep a parrot, We adopted a labrador puppy, 我养了一只乌龟]
    near: [I have two daughters, I went to the zoo on Sunday]
